"""Every threshold of detection. A height is that of the writing, and maps run from 0 to 255."""

# Text
MAP_THRESHOLD = 127  # on a map, a probability of a half
FAINT_THRESHOLD = 40  # on the map of text; from here to MAP_THRESHOLD, there may be writing
FEWEST_PIXELS, FEWEST_FAINT = 3, 6  # of a core on that map, and of a faint one
LEAST_LINE_COVER = 0.7  # of a core's height, by a line that parts it
LEAST_PART = 0.33  # heights; less of a core than this across a line is a stroke that overshoots
LEAST_SLOPED_WIDTH = 2.5  # heights; a shorter core shows its writer's wobble, not a slope
MOST_OVERLAP = 0.5  # the share of a box that, if it lies in stronger ones, makes it theirs
PAPER_WEIGHT = 0.05  # of a blank pixel in that share, against one of ink

# Links
WIDEST_GAP = 3.5  # heights; no form sets the digits of one number further apart
MOST_LEVEL_OFFSET = 0.5  # heights; middles that are closer than this lie on one line

# Scale
# Pixels on the longer side, at the foot of the pyramid.
PYRAMID_SIDE, PYRAMID_SIDE_IF_EMPTY = 1100, 2400
SMALLEST_LEVEL = 14  # pixels on the shorter side, at its top; nothing smaller holds a digit
TALLEST_CROP = 128  # pixels; a taller picture may well be of something else
HIGH_STRENGTH = 0.8  # the strength of a box that is plainly text
FEWEST_IN_TEXTURE = 3  # boxes; one or two weak ones may be a faint number
MOST_TEXTURE_STRENGTH = 0.96  # a sheet with several pieces of writing has a stronger one
FEW_BOXES = 8  # on a level with no more, each is read, to tell writing from other shapes
BASE_MERIT = 0.25  # the merit of a box that reads as no number, against 1 more for one that does
# Of a box's height; a lower box within it is no piece of it, but other writing.
NESTED_HEIGHT_SHARE = 0.4
NESTED_MERIT_RATIO = 3  # times its own merit, by such writing, from which a box is dropped
MOST_ZOOM = 3.0  # enlarging further shows nothing new
MOST_ZOOM_ERROR = 1.4  # times; if the writing is further off the working height, look again
LEAST_PRINT_HEIGHT = 8.5  # pixels; print is kept this tall, however large the handwriting beside it
MOST_PRINT_ZOOM = 1.6  # times that a page is enlarged for that
SAME_SIZE_RATIO = 1.3  # boxes whose heights differ by less are no rivals from different levels
MOST_PIXELS = 12_000_000  # that the finder is shown; the recogniser sees the full picture
LONGEST_SIDE = 30_000  # pixels; OpenCV warps nothing much larger

# Orientation
MOST_TILT = 42  # degrees of tilt
SLIGHT_SLOPE = 0.07  # a slope, of about 4 degrees
# Every turn is tried, unless a page reads this many times better than upside down, and this many
# more for the finder's probability that it lies sideways, as one side may read better by chance.
UPRIGHT_RATIO, SIDEWAYS_WEIGHT = 2, 20
# Boxes that are read to see that a page is upright, and to turn it: the first may all be zeros.
FIRST_SAMPLE, FULL_SAMPLE = 24, 64
UPRIGHT_PRIOR = 1.4  # times better that a page must read once turned, as most come upright
# Heights of writing in all, and the same for so little.
SHORT_LENGTH, UPRIGHT_PRIOR_IF_SHORT = 8, 2.5

# Dewarping
SHORTEST_CURVE = 2.5  # heights; a shorter line says little of its direction
# A slope; a steeper line is no rule of this page, but the grain of a desk, say.
MOST_LINE_SLOPE = 0.35
FURTHEST_NEIGHBOUR = 14  # heights between two boxes that are taken to be in one row
MOST_SIZE_DIFFERENCE = 0.6  # heights by which their sizes may differ
MOST_ROW_OFFSET, MOST_ROW_SLOPE = 0.4, 0.05  # heights, and a slope, by which their levels may
NEIGHBOUR_WEIGHT = 0.35  # of two such boxes, against two points of a line: writers wander
FIT_TOLERANCE = 0.12  # heights; a point further than this off its line counts less and less

# Ruling lines and ink
LINE_THRESHOLD = 100  # on a map of lines; a little under a half, as a faint line comes and goes
SHORTEST_LINE = 1.1  # heights; a shorter line may be a digit's stroke
LONGEST_LINE_GAP = 0.7  # heights; a gap in a line that is no longer than this is closed
SQUARED_WINDOW = 14  # heights of a line, over which it is judged to be that of squared paper
PALEST_TEXT = 0.36  # of the contrast of the sheet's usual writing; a watermark is paler
PALEST_INK = 0.45  # likewise, for ink where the finder saw nothing
SMALLEST_INK = 0.4  # heights; anything smaller is a speck
LONGEST_STROKE = 1.8  # heights; a longer line is no writing
WIDEST_STROKE = 10  # pixels, at the working height; paper shows within this of any ink
OVER_LINE_RATIO = 1.5  # times a line's own darkness, from which ink on it is writing
