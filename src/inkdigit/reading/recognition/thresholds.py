"""Every threshold of recognition."""

BEAM = 12  # paths that the search keeps
UNLIKELY = 1e-3  # a symbol less probable than this is not tried, nor a path this far behind
LONGEST_RUN = 4  # of letters or marks; counting further would only crowd the beam
PLAIN_WORD = 4  # letters for each digit, from which a word needs no search
LONGEST_UNIT = 2  # letters; after one digit, more of them make a word
FEWEST_DIGITS = 3  # that are a number, however many letters go with them
SETTLED = 0.985  # the probability from which another view of a crop seldom changes anything
WIDER = 1.15  # times, for that view: crowded digits are the usual cause of doubt

# Training shows these spellings more often than sheets do. Each counts so much against a plain one.
RARE_PRIOR = 0.4  # a sign, a mark or a notation
ODD_PRIOR = 0.12  # such as 1.2.3, or digits among letters

# Which way is up
TELLING = "23457½"  # the other digits read as well upside down
DIGITS_GIVEN, DOUBT_GIVEN = 2.0, 0.1  # that any turn starts with, so that one digit decides little
MOST_DIGITS = 3  # that one crop counts for
