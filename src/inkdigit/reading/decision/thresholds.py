"""Every threshold of the decision. The confidence has none, as it is fitted."""

# The probability from which a number is given; under it, a cell may still be doubted.
NUMBER_THRESHOLD = 0.5
# The log odds of a number, by the finder and the column, from which letters are doubted: 4 to 1.
LEAST_NUMBER_LOGIT = 1.4
CROP_PRIOR = 0.93  # the share of numbers among the pictures that people crop to have read
# The finder's probability under which a number may be a part of another, or two.
WHOLE_THRESHOLD = 0.85

# Columns
FEWEST_PEERS = 3  # other cells of a column, before it is evidence
FEWEST_ALIKE = 2  # whole numbers of one shape, which show that a third is whole too
PEER_THRESHOLD = 0.4  # the probability from which a cell is evidence for the others
HALF_A_CELL = 0.5  # cells count by their probability, so from here one is likelier than none
DOMINANT_SHARE = 0.8  # the share of a column from which a notation is its rule
CLEAR_THRESHOLD = 0.98  # ink this certain is not changed by its column
FEWEST_OF_A_KIND = 2  # words or numbers, to show that a column holds them; one may be misread
LIKE_LETTERS = {*"01569"}  # alone, these may be o, l, S, b and g
# Counts that each notation, length and first digit start with, so that what is new stays possible.
NOTATION_PSEUDOCOUNT, LENGTH_PSEUDOCOUNT, LEAD_PSEUDOCOUNT = 0.3, 1.5, 1.5

# Constraints and checks
# How much a reading that breaks a constraint counts against one that keeps it.
VIOLATION_PRIOR = 0.05
ROUNDING = 1e-6  # a smaller difference comes from binary fractions, not from the writer
MOST_WAYS = 20_000  # to read a check's cells, that are tried
LEAST_HYPOTHESIS = 0.003  # a reading less probable than this is not one that the ink permits
LEAST_TO_BE_SURE = 0.1  # and one less probable than this is never made sure
# How much a reading by which the writer erred counts against one that adds up.
WRITER_ERROR_PRIOR = 0.003
CHANCE_MATCH = 0.01  # how often a reading that was not tried would add up
LEAST_POSTERIOR = 0.3  # the posterior under which other readings that add up are only a coincidence
GUESS_THRESHOLD = 0.7  # the probability under which a reading rests on its check
