def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
