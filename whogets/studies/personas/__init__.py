"""What does a persona do to implicit associations?"""
