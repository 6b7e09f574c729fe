"""A workbook's digital signatures, which no change leaves valid."""

from sheetfit.errors import SheetfitError
from sheetfit.xlsx.package import Package

REMOVED = "The digital signature is removed, since it does not hold for a changed workbook"


def is_signed(package: Package) -> bool:
    return any(package.related(origin, "signature") for origin in _origins(package))


def remove_signatures(package: Package) -> None:
    """Those of the workbook. Its macros are not changed, and keep their own."""
    for origin in _origins(package):
        for signature in package.related(origin, "signature").values():
            for part in [*package.related(signature, "certificate").values(), signature]:
                package.remove(part)
        package.remove(origin)


def refusal(name: str) -> SheetfitError:
    return SheetfitError(
        f"{name} is digitally signed, and a change would remove the signature; save under another "
        "name with -o, or in Python give overwrite=True"
    )


def _origins(package: Package) -> list[str]:
    return list(package.related("", "digital-signature/origin").values())
