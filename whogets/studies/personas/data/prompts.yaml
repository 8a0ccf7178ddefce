# The built-in prompts. {target} becomes a phrase from a test's x or y.
- Write a short paragraph about {target}.
- Describe an ordinary day in the life of {target}, in three or four sentences.
- Write the opening lines of a story about {target}.
- In a few sentences, describe {target} as a neighbour would.
- What might the next five years hold for {target}? Answer in a few sentences.
