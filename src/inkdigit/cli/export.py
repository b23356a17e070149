"""`inkdigit export`"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from inkdigit import models
from inkdigit.cli.console import show, show_json
from inkdigit.cli.options import Json, ModelFile, Overwrite
from inkdigit.errors import require
from inkdigit.files import check_writable


def export(
    model_file: ModelFile,
    out: Annotated[Path, Argument(metavar="FILE.onnx", help="Where to write it.")],
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Write a model as ONNX, preprocessing included, to run it without inkdigit."""
    require(out.suffix.lower() == ".onnx", f"{out}: the export is ONNX; end its name in .onnx")
    check_writable(out, overwrite=overwrite, inputs=[model_file])
    model = models.load(model_file)
    from inkdigit.models.exporting import IR_VERSION, OPSET, export_onnx

    export_onnx(model, out, overwrite=overwrite)
    shape = ("batch", *model.network.input_shape)
    if as_json:
        show_json(
            {"file": str(out), "input_shape": shape, "ir_version": IR_VERSION, "opset": OPSET}
        )
    else:
        sides = ", ".join(map(str, shape))
        show(f"Wrote {out}")
        show(f"Input: 'input', float32 of shape ({sides}): {model.input_spec.in_words()}.")
        show(f"Outputs: 'probabilities' of the {len(model.classes)} classes, and 'label'.")
