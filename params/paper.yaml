# The dual-USV paper's method, in place of the default one.
/**:
  ros__parameters:
    format_version: 1
    perception:
      method: paper
