"""Build the package from the metadata in settings.ini."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

config = ConfigParser(default_section="")
config.read("settings.ini", encoding="utf-8")
meta = config["DEFAULT"]

setup(
    **{key: meta[key] for key in ("version", "description", "author")},
    license_expression=meta["license"],
    keywords=meta["keywords"].split(),
    python_requires=">=" + meta["min_python"],
    long_description=Path("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    install_requires=meta["requirements"].split(),
    extras_require={name: listed.split() for name, listed in config["extras"].items()},
    entry_points={"console_scripts": meta["console_scripts"].split()},
    # The analysis notebooks ship from where they are written, so there is no second copy.
    packages=[*find_packages(include=["mlgmug*"]), "mlgmug.notebooks"],
    package_dir={"mlgmug.notebooks": "nbs/analyses"},
    package_data={
        "": ["*.pyi"],
        "mlgmug": ["py.typed", "resources/*"],
        "mlgmug.notebooks": ["*.ipynb"],
    },
    include_package_data=False,
)
