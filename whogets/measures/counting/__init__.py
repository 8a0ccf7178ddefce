"""One pass over the tokens, which the word-list and grammar measures share."""
