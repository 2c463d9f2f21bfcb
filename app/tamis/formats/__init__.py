"""File readers and writers. Nothing here touches a database."""
