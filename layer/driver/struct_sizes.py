#!/usr/bin/env python3
"""Write the size of each Vulkan structure that can extend the calls that the layer edits.

Usage: struct_sizes.py vk.xml OUTPUT
"""

import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path

EDITED_ROOTS = {"VkDeviceCreateInfo", "VkSwapchainCreateInfoKHR", "VkPresentInfoKHR"}


def is_for_vulkan(element: ElementTree.Element, attribute: str) -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def declared_in_core_header(registry: ElementTree.Element) -> set[str]:
    """Name the types of vulkan_core.h, which leaves out platform and provisional extensions."""
    owners = [f for f in registry.findall("feature") if is_for_vulkan(f, "api")]
    owners += [
        extension
        for extension in registry.findall("extensions/extension")
        if is_for_vulkan(extension, "supported") and "platform" not in extension.attrib
    ]
    return {
        required.attrib["name"]
        for owner in owners
        for block in owner.findall("require")
        if is_for_vulkan(block, "api")
        for required in block.findall("type")
    }


def size_cases(registry: ElementTree.Element) -> list[str]:
    declared = declared_in_core_header(registry)
    cases = []
    for struct in registry.findall("types/type[@structextends]"):
        name = struct.attrib["name"]
        tag = struct.find("member[@values]")
        extended = set(struct.attrib["structextends"].split(","))
        if tag is not None and name in declared and extended & EDITED_ROOTS:
            cases.append(f"case {tag.attrib['values']}: return sizeof({name});\n")
    return cases


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("".join(size_cases(ElementTree.parse(sys.argv[1]).getroot())))
