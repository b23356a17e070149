"""Every threshold of the layout. Lengths are in heights of the writing."""

# Lines of writing
MOST_LINE_OFFSET = 0.6  # middles that are closer than this lie on one line
ROW_OFFSET_SHARE = 0.45  # of the distance between rows: how far from its row an entry may stand
MOST_ROW_OFFSET = 1.5  # however far apart the rows are
SPARSE_ROW_SHARE = 0.34  # of a usual row's cells: a row with no more may be a part of its neighbour
CLOSE_ROW_SHARE = 0.7  # of the distance between rows: and is, if it lies this close

# Ruled frames
MOST_RULE_GAP = 0.6  # rules that come this close meet
# Rules this close in level are one: a double rule, or the pieces of a broken one.
SAME_RULE_DISTANCE = 0.55
LEAST_OVERHANG = 0.7  # rules that run this far past the last that crosses them mark an open side
OPEN_SIDE_MARGIN = 0.4  # and writing may stand this far past their ends
FEWEST_ROW_RULES = 2  # one may be a crease, and alignment finds a table that has no more
LEAST_ROW_RULE = 0.3  # of a table's width
LEAST_MAIN_RULE = 0.7  # of its width, for at least one; scraps of lines make no table
LEAST_COLUMN_RULE = 0.35  # of its rows
MOST_NEW_RULES = 0.25  # the share of a row's vertical rules that may be new to its table
NEARLY_ALL = 0.8  # of a table's rows
# Times a usual row; so tall a box with no columns is for prose, not part of the table.
TALL_ROW_RATIO = 3
MESH_STRIDE = 4  # pixels of the sheet for each of the picture on which rules are grouped

# Tables that were found in parts
WIDEST_GUTTER = 4  # between two parts that lie side by side
FEWEST_SHARED = 4  # rows that they have in common; fewer may be level by chance
MOST_ROW_MISMATCH = 0.3  # of a row's height, by which the middles of such rows may differ

# Writing that crosses a line
MOST_OVERSHOOT = 0.6  # that writing may run past a rule, and still keep to its cell
DIGIT_GAP = 0.2  # the digits of one number stand this close
ON_RULE_DISTANCE = 0.2  # writing whose middle is this near a rule may belong to either row
# Of an entry's width or height, each way from its middle; no rule runs through that.
BODY_SHARE = 0.25
OUTLINE_SHARE = 0.45  # likewise; nor does a broken line that runs through this part columns
# Likewise; a line this near that stops short of the table's sides is to write on.
BASELINE_SHARE = 0.6
CROSSING_REACH = 4  # times such a reach; what is further off says nothing of a rule
FEWEST_ACROSS = 3  # numbers that undo a column rule; a heading and an overshoot make two

# Rows and columns that are not ruled
LEAST_GUTTER = 0.9  # the least gap between two columns that have no rule between them
# Numbers in one cell, beside other lines, that are rows; alone, it takes one more.
FEWEST_IN_LIST = 3
THINNEST_CELL = 1.25  # an empty row or column that is thinner is the gap in a double rule
MOST_CROWDED = 0.4  # the share of cells with several numbers, beyond which the rules are no table's
MOST_STRADDLING = 0.55  # the share of numbers that lie across a rule, as on squared paper

# Tables with no lines
SECTION_GAP = 2.3  # rows between two lines of numbers, from which they may be of two tables
LONGEST_SKIP = 7  # down a column, from one number to the next
MOST_COLUMN_OFFSET = 1.5  # how far beside its column a number may stand, where its cell is empty
PROSE_GAP = 1.0  # a number this close after a word is part of a sentence
PROSE_WIDTH = 4  # an entry that is this much wider than a column runs across it
COLUMN_TOLERANCE = 0.25  # entries that miss each other by less stand under one another
FURTHEST_HEADER = 1.7  # rows above the first
FEWEST_NUMBERS = 3  # numbers in a table
LEAST_FILLED = 0.4  # of the rows, by a column that has only words

# Cells
LEAST_CUT = 0.22  # of a box's width: what runs less far past a known edge is not cut off
LEAST_FILL = 0.22  # of a picture's height, by a line that it was cropped to
NEAR_IN_CELL = 1.7  # between two pieces of writing that are read together
FURTHEST_INK = 3  # before a number, where unread ink may be a part of it
STRAY_STROKE = 0.2  # past a box, where ink is still its own
CELL_MARGIN = 0.28  # inside a cell's edges, where the tails of its neighbours lie
CELL_FILL = 0.6  # of a cell's height, by what is written in it, or of the writing's, by print
NARROWEST_MARGIN, WIDEST_MARGIN = 0.2, 1.0  # beside the writing, in its crop
VERTICAL_MARGIN = 0.23  # above and below it, where commas and the feet of halves hang

# Cells that are known. These are shares of a box's area.
LEAST_OWNED = 0.2  # in a cell, for the box to be that cell's at all
MOSTLY_OWNED = 0.45  # and for that to be certain,
RUNNER_UP_RATIO = 0.6  # unless another cell has this much as well, against it
# The least probability that digits which touch a field's number are a part of it.
LEAST_CONTINUATION = 0.6
WIDEST_DIGIT = 1.5  # of its height, for the box of one digit
TOOTH_RIM = 0.15  # of the side of a box for one digit, where its rules may lie

# Digits that stand apart
MOST_LONGER = 0.2  # the share of the numbers beside a divider that may have several digits
HEADING_REACH = 3.5  # from the top of a divider to the heading over all of its boxes
TALLEST_STRIP = 3.5  # of a line that parts a single row of boxes
BOX_ODDS_RATIO = 8  # times that such a heading, or such a row, raises the odds of a divider
LEAST_BOX_ODDS = 0.2  # that it raises; such digits are joined, in doubt, whatever the finder says
TYPED_ODDS = 0.8  # those odds among typed digits, of which the finder has seen none in boxes
TOUCHING_LINK = 0.3  # the most probability that writing which touches across a rule is one number
FIGURES_REACH = 12  # above a line, where printed figures still show that it parts columns
LEAST_PRINTED = 0.75  # the finder's probability for those figures; a neat hand reaches a half
FEWEST_COUNTED = 5  # boxes that read 1, 2, 3 and so on, and so are headings and no number
# The least probability that a dash before a number is its sign: it is, in doubt.
LEAST_SIGN_LINK = 0.6
EVEN_SPACING = 0.2  # of their width, by which the columns of a grid may differ
SAME_END_DISTANCE = 1.2  # between the ends of two lines of one table
FEWEST_IN_GRID = 5  # boxes side by side; a form's counts have fewer, and its ids a heading
