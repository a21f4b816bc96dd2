"""`lint-imports` holds the packages to their order. Inside them, imports point one way too."""

import graphlib

import grimp


def test_no_import_leads_back_to_where_it_began():
    found = grimp.build_graph("orchestrator", cache_dir=None)
    graph = {module: found.find_modules_directly_imported_by(module) for module in found.modules}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 100
