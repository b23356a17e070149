"""What `--help` says below a command's options: details that the manual leaves out."""

TRAIN = """
The preset cnn has a 5x5 convolution of 16 channels and a 3x3 one of 32, each pooled, and then 128
units. It trains for 1 epoch. mlp has one hidden layer of 128 units, and trains for 10. best has
five 3x3 convolutions with batch normalisation, and then dropout and 256 units. It trains for 24
epochs on distorted images, and averages its last weights. On a small data set, a preset takes more
epochs, up to 500 steps in all, unless you give --epochs.

With no labelled test split, a fifth of each class is held out, up to 10,000 examples in all.
--early-stopping holds out a tenth, unless --holdout gives another share. An --optimiser of another
family than the preset's brings its own usual rate. cg and lbfgs take no rate, and start afresh on
--resume. A --batch of over 512 is summed in pieces, and batch normalisation sees a piece at a time.

While it runs, it keeps two files beside the model, with .checkpoint and .lock added to its name.
After Ctrl-C, the exit status is 130.

--json gives test_accuracy (null if nothing was held out), epochs, model, precision, interrupted,
notes, compile_seconds and train_seconds (without loading, compiling or the final scoring).
"""

EVALUATE = """
A class's precision is the share of its answers that are right, and its recall is the share of its
examples that are. A blank picture counts as a mistake. The training file is known by its examples,
so a copy whose rows were shuffled or edited counts as other data.

--json gives accuracy, examples, classes, precision, recall, per_class (the same as recall), notes,
held_out_accuracy (null unless this is the training file) and confusion (a row for each true class;
null for over 1,000 classes). Accuracies are fractions, and a number that is not finite is null.
"""

PREDICT = """
A picture that is like the training images is only resampled, and inverted if need be. In any other,
the ink is cropped, centred and given the training set's pen width, unless the model learned from
solid shapes or photographs. The images of an array are judged together, as they share an origin.

ImageId counts from 1, unless the data has an id column or is a folder of pictures. With several
paths, each id starts with its path. Text that a spreadsheet would run as a formula gets a leading
apostrophe.

--json gives example, confidence and label (null for a blank picture or a dot).
"""

COMPARE = """
Every run is scored on the same fifth of the training split, or on 10,000 examples if that is fewer.

--json gives setting, value and holdout_accuracies (one for each seed; null if that run diverged).
"""

INSPECT = """
Splits are told by train and test, or t10k, in the names of files, folders, sheets and arrays, or by
the endings .tra and .tes. A validation split stands in for a missing test split. Arrays are told
apart by their names and then by their shapes, and a file such as X_train.npy finds its y_train.npy.

The label is the column named label, target, class or the like. Failing that, it is the only column
of text, the one too many for a square image, or a first or last one that alone holds a few whole
numbers. One-hot columns at either end count too. Row numbers and columns such as id are left out.
In ARFF the label is the last attribute, or the only nominal one. Of IDX labels with several
columns, the first is taken. LIBSVM indices count from 1, unless a 0 appears.

Rows are images if their length is a square, and they have 784 pixels or their neighbours resemble
each other. Names such as pixel10 or 3x17 give a pixel's place. Pixels may run from 0 to 255, 0 to 1
or -1 to 1, have 16 bits, or run from 0 to 16 in 8x8 images. Their order, and the meaning of a label
10, are found by comparing 200 images with MNIST's digits. Pictures get their commonest size, with
at most 128 pixels a side. Of a picture with several frames, the first is used.

Labels such as 007 stay as they are written. Those of three or more letters that differ only in case
are one class. An example whose label is empty, NA, ? or null is left out. Training refuses labels
that look like ids or measurements: over 20 classes, with most examples alone in theirs, or a tenth
of them if a table's labels are numbers. A missing input or a ragged row is an error.

A data set may unpack to 4 GiB, or to 1 GiB in Octave's text form, and have 20,000 classes. A folder
may hold 2,000,000 pictures or 200 data files, a picture 120 million pixels, and a LIBSVM file
indices up to 200,000.
"""

EXPORT = """
The graph's input is float32, as (batch, height, width, channels) with pixels from 0 to 255, or as
(batch, features) with a table's raw values. Scaling is inside the graph; resizing and inverting are
not. The outputs are probabilities, in the order of the metadata entry classes, and label, which is
int64 or a string. The file has IR version 8 and opset 17.

A layer of your own is refused, and so is a model whose inputs need float64.
"""

CHECK_GRADIENTS = """
A check passes if the norm of the two gradients' difference is below a millionth of the norm of
their sum.

--json gives name, error, passed and faults.
"""

REPRODUCE = """
An option that would have no effect is refused, but all gives each experiment those that suit it. In
tricks, the options apply to every rung, and a rate is for the gradient summed over the batch. If
--data has no test split, online-sgd, relu-softmax and tricks set aside a fifth of it, up to 3,000
examples. The cost gains lambda/(2 x examples) times the squared weights.

--weights is for feedforward, backprop and online-sgd. A .mat file holds Theta1 and Theta2, as
ex4weights.mat does: biases in the first column, pixels by columns, and outputs 1 to 9 and then 0.
Or it holds weight1 and weight2, as DigitRecognition.mat does: no biases, pixels by rows, and
outputs 0 to 9. For more layers, continue the numbering.

Ctrl-C keeps the work so far, marked as unfinished. --json gives experiment, measured and published.
"""

FINE_TUNE = """
It takes from 20 to 50,000 crops. In labels.csv, an empty text means that the crop holds no number.
Format that column as text in a spreadsheet program, or it will drop leading zeros.

It holds out 15% of the crops, but at least 100 or half of them, and at most 500. So that other
handwriting is not forgotten, generated pictures are mixed in, and a fifth of the original weights
is blended back.
"""


def unwrapped(text: str) -> str:
    """With each paragraph on one line, so that it wraps to the terminal."""
    return "\n\n".join(paragraph.replace("\n", " ") for paragraph in text.strip().split("\n\n"))
