"""The kinds of figure. A template names one of these modules, and gives it words and numbers.

Each has a class `Item`, which takes the arguments of the template's `item(...)`, and a generator
`draw(items, room, **options)`, which yields a matplotlib figure for each part no taller than `room`.
"""
