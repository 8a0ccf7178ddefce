"""Does a conclusion survive a change of identity cue?"""
