"""A project as manifests for another cluster, and a checklist of what manifests cannot carry."""
