"""SVM-RF after Wu et al. (2024), served from flat arrays with no scikit-learn."""
