"""A workbook's digital signatures, which no change leaves valid."""

from sheetfit.xlsx.package import Package


def is_signed(package: Package) -> bool:
    return any(package.related(origin, "signature") for origin in _origins(package))


def remove_signatures(package: Package) -> None:
    """Remove the workbook's signatures. Its macros are not changed, and keep their own."""
    for origin in _origins(package):
        for signature in package.related(origin, "signature").values():
            for part in [*package.related(signature, "certificate").values(), signature]:
                package.remove(part)
        package.remove(origin)


def _origins(package: Package) -> list[str]:
    return list(package.related("", "digital-signature/origin").values())
