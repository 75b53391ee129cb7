"""Every error that the package raises on purpose. Its text is ready to show to a user."""


class GriffinError(Exception):
    """The root of the package's errors."""


class InputError(GriffinError):
    """A job, a file or a call is wrong, and trying again cannot help."""


class MeasureError(GriffinError):
    """Something could not be measured."""


class StoreError(GriffinError):
    """Results could not be stored or read."""
