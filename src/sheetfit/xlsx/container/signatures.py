"""A workbook's digital signatures, which no change leaves valid."""

from sheetfit.xlsx.package import Package

_ORIGIN = "digital-signature/origin"  # the part that lists them


def is_signed(package: Package) -> bool:
    origin = package.find(_ORIGIN, owner="")
    return origin is not None and package.find("signature", origin) is not None


def remove_signatures(package: Package) -> None:
    """Remove the workbook's signatures. Its macros are not changed, and keep their own."""
    for origin in package.related("", _ORIGIN).values():
        for signature in package.related(origin, "signature").values():
            for part in [*package.related(signature, "certificate").values(), signature]:
                package.remove(part)
        package.remove(origin)
