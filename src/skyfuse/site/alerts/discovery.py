"""The topics, and the entities that Home Assistant makes of them."""

import re
import zlib
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from skyfuse.site.settings import MqttSettings, Site

BIRTH = "homeassistant/status"
"""Where Home Assistant says that it has started. That is not moved by its discovery prefix."""
_KINDS = ["event", "fault", "recovery", "test"]
_AS_EVENT = "{{ dict(value_json, event_type=value_json.kind) | tojson }}"
# A source's topic is empty from a start until it has a state. None is shown as unknown.
_AS_PROBLEM = (
    "{{ None if value_json is undefined else 'OFF' if value_json.label == 'ok' else 'ON' }}"
)


def slug(name: str) -> str:
    """Fit for a topic and for an entity's id. Different names keep different ones."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return plain if plain == name else f"{plain}_{zlib.crc32(ascii(name).encode()):08x}"


def sky_topic(sky: str, what: str) -> str:
    return f"sky/{slug(sky)}/{what}"


def label_topic(sky: str, label: str) -> str:
    return sky_topic(sky, f"label/{slug(label)}")


def source_topic(source: str) -> str:
    return f"source/{slug(source)}"


def entity_filters(settings: MqttSettings) -> list[str]:
    """They match this site's entities, also those left under another prefix of one level."""
    prefixes = ["+", settings.discovery] if "/" in settings.discovery else ["+"]
    return [f"{prefix}/+/{slug(settings.topic)}/+/config" for prefix in prefixes]


def entities(site: Site, settings: MqttSettings) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each one's whole topic, with its configuration."""
    base, node = settings.topic, slug(settings.topic)
    device = {"identifiers": [node], "name": base, "sw_version": version("skyfuse")}

    def entity(kind: str, name: str, topic: str, *needs: str, **more: Any) -> tuple[str, dict]:
        key = slug(topic.replace("/", "_"))
        needed = [{"topic": f"{base}/{each}"} for each in ("status", *needs)]
        config: dict[str, Any] = {
            "name": name,
            "unique_id": f"{node}_{key}",
            "device": device,
            **more,
        }
        config |= {"availability": needed, "availability_mode": "all"}
        config["image_topic" if kind == "image" else "state_topic"] = f"{base}/{topic}"
        return f"{settings.discovery}/{kind}/{node}/{key}/config", config

    title: dict[str, Any] = {
        "value_template": "{{ value_json.title }}",
        "json_attributes_topic": f"{base}/last_alert",
        # Or a second alert with the same title would change nothing.
        "force_update": True,
    }
    yield entity("sensor", "Last alert", "last_alert", **title)
    yield entity("event", "Alert", "alert", event_types=_KINDS, value_template=_AS_EVENT)
    for sky in site.skies:
        yield entity(
            "image", f"{sky} snapshot", sky_topic(sky, "snapshot"), content_type="image/jpeg"
        )
        for label in site.alerts.labels:
            topics = label_topic(sky, label), sky_topic(sky, "status")
            yield entity("binary_sensor", f"{sky} {label}", *topics, device_class="occupancy")
    for source in site.sources:
        yield entity(
            "binary_sensor",
            f"{source} fault",
            source_topic(source),
            device_class="problem",
            value_template=_AS_PROBLEM,
            json_attributes_topic=f"{base}/{source_topic(source)}",
        )
