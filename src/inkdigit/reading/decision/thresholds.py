"""Every threshold of the decision. The confidence has none, as it is fitted."""

GIVEN = 0.5  # the probability from which a number is given; under it, a cell may still be doubted
IN_A_CROP = 0.93  # the share of numbers among the pictures that people crop to have read
WHOLE = 0.85  # the finder's probability under which a number may be a part of another, or two

# Columns
FEWEST_PEERS = 3  # other cells of a column, before it is evidence
LEGIBLE = 0.4  # the probability from which a cell is evidence for the others
CUSTOM = 0.8  # the share of a column from which a notation is its rule
CLEAR = 0.98  # ink this certain is not changed by its column
# Counts that each notation and each length start with, so that what is new stays possible.
NEW_NOTATION, NEW_LENGTH = 0.3, 1.5

# Constraints and checks
UNEXPECTED = 0.05  # how much a reading that breaks a constraint counts against one that keeps it
ROUNDING = 1e-6  # a smaller difference comes from binary fractions, not from the writer
MOST_WAYS = 20_000  # to read a check's cells, that are tried
PERMITTED = 0.003  # a reading less probable than this is not one that the ink permits
UNLIKELY = 0.1  # and one less probable than this is never made sure
SLIP = 0.003  # how much a reading by which the writer erred counts against one that adds up
FLUKE = 0.01  # how often a reading that was not tried would add up
LEADING = 0.3  # the posterior under which other readings that add up are only a coincidence
GUESS = 0.7  # the probability under which a reading rests on its check
