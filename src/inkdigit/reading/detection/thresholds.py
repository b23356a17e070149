"""Every threshold of detection. A height is that of the writing, and maps run from 0 to 255."""

# Text
LIKELY = 127  # on a map, a probability of a half
FAINT = 40  # on the map of text; from here to LIKELY, there may be writing
FEWEST_PIXELS, FEWEST_FAINT = 3, 6  # of a core on that map, and of a faint one
RULED_THROUGH = 0.7  # of a core's height, by a line that parts it
LEAST_PART = 0.33  # heights; less of a core than this across a line is a stroke that overshoots
SLOPED = 2.5  # heights; a shorter core shows its writer's wobble, not a slope
COVERED = 0.5  # the share of a box that, if it lies in stronger ones, makes it theirs

# Links
WIDEST_GAP = 3.5  # heights; no form sets the digits of one number further apart
LEVEL = 0.5  # heights; middles that are closer than this lie on one line

# Scale
FINEST, FINEST_IF_EMPTY = 1100, 2400  # pixels on the longer side, at the foot of the pyramid
COARSEST = 14  # pixels on the shorter side, at its top; nothing smaller holds a digit
TALLEST_CROP = 128  # pixels; a taller picture may well be of something else
CERTAIN = 0.8  # the strength of a box that is plainly text
FEW_BOXES = 8  # on a level with no more, each is read, to tell writing from other shapes
ILLEGIBLE = 0.25  # the merit of a box that reads as no number, against 1 more for one that does
FINE_PRINT = 0.2  # of a box's height; a lower box within it is no piece of it, but other writing
OUTWEIGHED = 3  # times its own merit, by such writing, from which a box is dropped
MOST_ZOOM = 3.0  # enlarging further shows nothing new
LEAST_PRINT = 8.5  # pixels; print is kept this tall, however large the handwriting beside it
MOST_FOR_PRINT = 1.6  # times that a page is enlarged for that
SAME_SIZE_RATIO = 1.3  # boxes whose heights differ by less are no rivals from different levels
MOST_PIXELS = 12_000_000  # that the finder is shown; the recogniser sees the full picture
LONGEST_SIDE = 30_000  # pixels; OpenCV warps nothing much larger

# Orientation
STEEPEST = 42  # degrees of tilt
SLIGHT = 0.07  # a slope, of about 4 degrees
MAYBE_SIDEWAYS = 0.25  # the finder's probability from which every turn is tried
UPRIGHT_RATIO = 2  # as it is, unless a page reads this many times better than upside down
SAMPLE = 24  # boxes that are read in each turn
AS_GIVEN = 1.4  # times better that a page must read once turned, as most come upright
SHORT, AS_GIVEN_IF_SHORT = 8, 2.5  # heights of writing in all, and the same for so little

# Dewarping
SHORTEST_CURVE = 2.5  # heights; a shorter line says little of its direction
ASKEW = 0.35  # a slope; a steeper line is no rule of this page, but the grain of a desk, say
FURTHEST_NEIGHBOUR = 14  # heights between two boxes that are taken to be in one row
ALIKE = 0.6  # heights by which their sizes may differ
OUT_OF_LINE, OUT_OF_LINE_SLOPE = 0.4, 0.05  # heights, and a slope, by which their levels may
NEIGHBOUR_WEIGHT = 0.35  # of two such boxes, against two points of a line: writers wander
OFF_CURVE = 0.12  # heights; a point further than this off its line counts less and less

# Ruling lines and ink
RULED = 100  # on a map of lines; a little under a half, as a faint line comes and goes
SHORTEST_LINE = 1.1  # heights; a shorter line may be a digit's stroke
BRIDGED = 0.7  # heights; a gap in a line that is no longer than this is closed
STRETCH = 14  # heights of a line, over which it is judged to be that of squared paper
PALEST_TEXT = 0.36  # of the contrast of the sheet's usual writing; a watermark is paler
PALEST_INK = 0.45  # likewise, for ink where the finder saw nothing
SMALLEST_INK = 0.4  # heights; anything smaller is a speck
LONGEST_STROKE = 1.8  # heights; a longer line is no writing
