"""Classes that users teach: small classifiers on the network's features."""
