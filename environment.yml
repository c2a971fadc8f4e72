# conda env create -f environment.yml && conda activate boardlens
name: boardlens
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - ipywidgets>=7.7.1
  - jupyterlab>=4.2
  - matplotlib-base>=3.10
  - numba>=0.60,<0.69
  - numpy>=2.0
  - pandas>=2.2.2
  - scikit-learn>=1.6
  - scipy>=1.14
  - statsmodels>=0.14.4
  - pip
  - pip:
      - --editable .  # brings MiniSom and the rest, as listed in pyproject.toml
