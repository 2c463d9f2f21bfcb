"""Wikipedia articles in, sentences out; and the worklist back to the wiki."""
