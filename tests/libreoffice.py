"""Having LibreOffice calculate and save workbooks."""

import subprocess


def resave(paths, folder):
    """Save each file again as .xlsx in the folder, with a profile that no other test shares."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", folder]
    subprocess.run([*convert, *paths], check=True, capture_output=True)
