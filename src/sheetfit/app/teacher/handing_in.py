"""The names that uploaded submissions get in a class's folder."""

from collections.abc import Iterator, Sequence

from sheetfit.app.uploads import Upload, safe_path
from sheetfit.grading.submissions.collecting import MAY_HOLD_ANSWERS, unpacked
from sheetfit.grading.submissions.platforms import may_name_a_student


def submissions_in(uploads: Sequence[Upload]) -> Iterator[Upload]:
    """The files as the command would name them if it were given their zip or their folder.

    So a file in a second download has the name that it had in the first.
    """
    folder = _class_folder(uploads)
    for upload in uploads:
        for file in unpacked(upload.path.removeprefix(f"{folder}/"), upload.data):
            outer = file.origin.stem or folder
            # Teams' outermost name is what tells its folders to be students.
            whole = f"{outer}/{file.file}"
            is_needed = may_name_a_student(whole) and not may_name_a_student(file.file)
            yield Upload(safe_path(whole if is_needed else file.file), file.data)


def _class_folder(uploads: Sequence[Upload]) -> str:
    """The one dropped folder that holds several workbooks, or else ""."""
    outermost = {upload.path.partition("/")[0] for upload in uploads}
    workbooks = [upload for upload in uploads if upload.name.lower().endswith(MAY_HOLD_ANSWERS)]
    return outermost.pop() if len(outermost) == 1 and len(workbooks) > 1 else ""
