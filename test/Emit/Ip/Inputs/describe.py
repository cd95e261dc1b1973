"""Prints an IP folder's buses and registers, after checking component.xml against its files."""
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

folder = Path(sys.argv[1])
root = ElementTree.parse(folder / "component.xml").getroot()
for element in root.iter():
    element.tag = element.tag.split("}")[1]
    element.attrib = {key.split("}")[1]: value for key, value in element.attrib.items()}


def texts(node: ElementTree.Element, path: str) -> list[str]:
    return [each.text or "" for each in node.findall(path)]


listed = set(texts(root, "fileSets/fileSet/file/name"))
assert all((folder / name).is_file() for name in listed)
assert {str(path.relative_to(folder)) for path in folder.glob("hdl/*/*")} <= listed

wrapper = (folder / "hdl/verilog" / (root.findtext(".//modelName", "") + ".v")).read_text()
pins = re.findall(r"(in|out)put wire (?:\[(\d+):0\] )?(\w+)", wrapper)
assert pins == [(port.findtext("wire/direction"), port.findtext("wire/vector/left", ""),
                 port.findtext("name")) for port in root.findall("model/ports/port")]
assert set(texts(root, ".//physicalPort/name")) <= {name for _, _, name in pins}

print(":".join(root.findtext(key, "") for key in ("vendor", "library", "name", "version")))
for bus in root.iter("busInterface"):
    print("bus", bus.findtext("name"), bus.findall("busType")[0].get("name"), bus[3].tag,
          *texts(bus, ".//logicalPort/name"),
          *(f"{each[0].text}={each[1].text}" for each in bus.iter("parameter")))
for word in root.iter("register"):
    print(f"0x{int(word.findtext('addressOffset', '')):02x}", word.findtext("name"),
          word.findtext("access"),
          *(f"{each[0].text}:{each.findtext('bitWidth')}" for each in word.iter("field")))
for name in sorted(listed):
    print("file", name)
