"""What learners read: the features of each item, and the store that keeps them."""
