"""The networks that a simulation may need. Torch is imported only when one is used."""

from pkgutil import resolve_name

from tamis.learning.features.encoder import NO_ENCODER
from tamis.simulation.campaign import Networks
from tamis.simulation.workspace import Simulation
from tamis_workers.neural.language_models import LlmSettings, language_models


def networks_for(simulation: Simulation, llm_url: str | None = None, llm_key: str = "") -> Networks:
    """The endpoint and its key stay out of the plan, because reports show the plan."""
    plan = simulation.manifest.plan
    models = language_models(
        simulation.manifest.task,
        encoder=None if plan.encoder == NO_ENCODER else plan.encoder,
        llm=LlmSettings(plan.llm, llm_url, llm_key) if plan.llm else None,
        cache_dir=simulation.folder / "shared",
    )
    return Networks(
        models,
        lambda *args, **kwargs: resolve_name("tamis_workers.neural.tuning:tune")(*args, **kwargs),
    )
