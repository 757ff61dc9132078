#!/usr/bin/env python3
"""Write a header with Vulkan's dispatch tables and the names of its results.

Usage: vulkan_tables.py vk.xml OUTPUT
"""

import sys
from pathlib import Path
from xml.etree.ElementTree import Element, parse

DISPATCHED_ON = {
    "Instance": {"VkInstance", "VkPhysicalDevice"},
    "Device": {"VkDevice", "VkQueue", "VkCommandBuffer"},
}


def is_for_vulkan(element: Element, attribute: str = "api") -> bool:
    return "vulkan" in element.get(attribute, "vulkan").split(",")


def required(registry: Element, tag: str) -> list[tuple[Element, str]]:
    """The commands or enums in Vulkan's headers, each with the macro that it needs, if any."""
    macros = {p.get("name"): p.attrib["protect"] for p in registry.findall("platforms/platform")}
    owners = [*registry.findall("feature"), *registry.findall("extensions/extension")]
    return [
        (item, macros.get(owner.get("platform"), ""))
        for owner in owners
        if is_for_vulkan(owner) and is_for_vulkan(owner, "supported")
        for block in owner.findall("require")
        if is_for_vulkan(block)
        for item in block.findall(tag)
    ]


def first_parameters(registry: Element) -> dict[str, str]:
    types = {
        command.findtext("proto/name", ""): command.findtext("param/type", "")
        for command in registry.findall("commands/command[proto]")
    }
    aliases = registry.findall("commands/command[@alias]")
    return types | {alias.attrib["name"]: types[alias.attrib["alias"]] for alias in aliases}


def guarded(macro: str, line: str, otherwise: str = "") -> str:
    return f"#ifdef {macro}\n{line}#else\n{otherwise}#endif\n" if macro else line


def table(registry: Element, level: str) -> str:
    handles = first_parameters(registry)
    macros = {item.attrib["name"]: macro for item, macro in required(registry, "command")}
    members, lookups = "", ""
    for name, macro in macros.items():
        if handles[name] in DISPATCHED_ON[level]:
            member = name.removeprefix("vk")
            # The layout is the same whichever platforms a file enables.
            members += guarded(macro, f"    PFN_{name} {member};\n",
                               f"    PFN_vkVoidFunction {member};\n")
            lookup = f'    table->{member} = (PFN_{name})find(handle, "{name}");\n'
            lookups += guarded(macro, lookup)
    kind = f"{level.lower()}_table"
    return (
        f"struct {kind} {{\n{members}}};\n\n"
        f"static inline void fill_{kind}(Vk{level} handle, struct {kind} *table,\n"
        f"    PFN_vkGet{level}ProcAddr find)\n"
        f"{{\n{lookups}    table->Get{level}ProcAddr = find;\n}}\n\n"
    )


def result_names(registry: Element) -> str:
    results = registry.findall("enums[@name='VkResult']/enum")
    results += [item for item, macro in required(registry, "enum")
                if item.get("extends") == "VkResult" and not macro]
    names = dict.fromkeys(item.attrib["name"] for item in results if "alias" not in item.attrib)
    cases = "".join(f'    case {name}: return "{name}";\n' for name in names)
    return (
        "static inline const char *vulkan_result_name(VkResult result)\n"
        f'{{\n    switch (result) {{\n{cases}    default: return "an unknown result";\n    }}\n}}\n'
    )


def header(registry: Element) -> str:
    tables = "".join(table(registry, level) for level in DISPATCHED_ON)
    return f"#pragma once\n#include <vulkan/vulkan.h>\n\n{tables}{result_names(registry)}"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(header(parse(sys.argv[1]).getroot()))
