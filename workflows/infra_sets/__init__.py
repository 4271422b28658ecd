"""The parts of infra-machineset: which worker sets to clone, the clones, and the checks."""
