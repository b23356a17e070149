"""Every threshold of recognition."""

BEAM = 12  # paths that the search keeps
# A symbol less probable than this is not tried, nor a path this far behind.
PRUNING_THRESHOLD = 1e-3
LONGEST_RUN = 4  # of letters or marks; counting further would only crowd the beam
WORD_LETTER_RATIO = 4  # letters for each digit, from which a word needs no search
LONGEST_UNIT = 2  # letters; after one digit, more of them make a word
FEWEST_DIGITS = 3  # that are a number, however many letters go with them

# Test-time augmentation
ENOUGH_FOR_ONE_VIEW = 0.985  # the probability from which a second view seldom changes anything
ENOUGH_FOR_TWO_VIEWS = 0.9  # and a third
WIDENING = 1.15  # times, for the second view: crowded digits are the usual cause of doubt
TRIMMED_SHARE = 0.1  # of a crop's height, off its top and its bottom, for the third

# Training shows these spellings more often than sheets do. Each counts so much against a plain one.
RARE_PRIOR = 0.4  # a sign, a mark or a notation
ODD_PRIOR = 0.12  # such as 1.2.3, or digits among letters

# Dotted lines, whose dots a point cannot be told from
LARGEST_DOT = 0.15  # of a crop's height
FEWEST_DOTS = 5  # on one level; no number has so many points

# Which way is up
ASYMMETRIC_DIGITS = "23457½"  # the other digits read as well upside down
# That any turn starts with, so that one digit decides little.
DIGIT_PSEUDOCOUNT, DOUBT_PSEUDOCOUNT = 2.0, 0.1
MOST_DIGITS = 3  # that one crop counts for
