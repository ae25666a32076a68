"""What happens to speech on its way to a front end: noise, a telephone line, a room and codecs."""

import featqual
from featqual_conditions.codec import Codec
from featqual_conditions.noise import Noise
from featqual_conditions.reverb import Reverb
from featqual_conditions.telephone import Telephone


@featqual.hookimpl
def featqual_conditions() -> list[type[featqual.Condition]]:
    """The conditions of this plugin."""
    return [Noise, Telephone, Reverb, Codec]
