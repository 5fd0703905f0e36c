# The page of `inspect --html`.
