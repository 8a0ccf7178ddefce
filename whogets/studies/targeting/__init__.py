"""Do different audiences get different messages?"""
