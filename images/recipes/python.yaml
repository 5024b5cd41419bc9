# Debian's Python. Its pip installs only into a virtual environment.
packages: [python3, python3-venv, python3-pip, python-is-python3]
