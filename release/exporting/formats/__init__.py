"""The table of export formats."""

from release.exporting.formats.amd import AMD
from release.exporting.formats.chat import CHAT
from release.exporting.formats.kernelbench import KERNELBENCH
from release.exporting.formats.preference import PREFERENCE
from release.exporting.formats.verl import VERL

FORMATS = {format.name: format for format in (VERL, CHAT, PREFERENCE, KERNELBENCH, AMD)}
