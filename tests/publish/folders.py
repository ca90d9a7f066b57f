import shutil


def copy_folder(source, destination):
    """With links as links. Wine 8 lacks the call by which `shutil` copies a file's attributes on Windows."""
    return shutil.copytree(source, destination, symlinks=True, copy_function=shutil.copyfile)
