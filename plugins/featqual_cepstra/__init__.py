"""Short-time spectra and cepstra."""

import featqual
from featqual_cepstra.prediction import Lpcc, Plp, RastaPlp
from featqual_cepstra.systems import Cepstrum, Fbank, Gfcc, Lfcc, Mfcc


@featqual.hookimpl
def featqual_feature_systems() -> list[type[featqual.FeatureSystem]]:
    """The front ends of this plugin."""
    return [Cepstrum, Fbank, Gfcc, Lfcc, Lpcc, Mfcc, Plp, RastaPlp]
