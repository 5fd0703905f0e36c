#include "runtime/plan_views/figures.h"

#include <nlohmann/json.hpp>

namespace wavegate::plan {
namespace {

using Json = nlohmann::ordered_json;

template <typename Items, typename Convert>
Json listOf(const Items &items, Convert convert) {
  Json list = Json::array();
  for (const auto &item : items)
    list.push_back(convert(item));
  return list;
}

Json loadJson(const Load &load) {
  Json result;
  for (const LabelCategory category : kLabelCategories)
    result[keyOf(category)] = load.labelsOf(category);
  result["table_bytes"] = load.tableBytes;
  return result;
}

void addCosts(Json &object, const garble::Totals &totals, const Peaks &peaks) {
  object["slots"] = totals.slots;
  object["slices"] = totals.slices;
  object["widest_slice"] = totals.widestSlice;
  object["and_gates"] = totals.andGates;
  object["half_gates"] = totals.halfGates;
  object["corrections"] = totals.corrections;
  object["table_bytes"] = totals.tableBytes;
  object["peaks"] = {{"slot", loadJson(peaks.slot)},
                     {"slice", loadJson(peaks.slice)},
                     {"task", loadJson(peaks.task)}};
}

Json classJson(const ClassFigures &slots) {
  const auto run = [](const auto &wires) { return Json::array({keyOf(wires.value), wires.count}); };
  return {{"name", slots.name},
          {"circuit", slots.circuit},
          {"slots", slots.slots},
          {"and_gates", slots.andGates},
          {"xor_gates", slots.xorGates},
          {"and_depth", slots.andDepth},
          {"load", loadJson(slots.load)},
          {"categories", listOf(slots.categories, run)},
          {"known_by", listOf(slots.knownBy, run)}};
}

Json stageJson(const StageFigures &stage) {
  Json result{{"name", stage.name}, {"kind", keyOf(stage.kind)}};
  if (stage.computedBy)
    result["computed_by"] = keyOf(*stage.computedBy);
  if (!stage.form.empty())
    result["form"] = stage.form;
  result["dependences"] = listOf(stage.dependences, [](const Dependence &dependence) {
    return Json{{"read", dependence.read},
                {"offset", dependence.offset ? Json(*dependence.offset) : Json()}};
  });
  addCosts(result, stage.totals, stage.peaks);
  result["classes"] = listOf(stage.classes, classJson);
  return result;
}

} // namespace

std::string formatJson(const Figures &figures) {
  Json result;
  result["sizes"] = figures.sizes;
  addCosts(result, figures.totals, figures.peaks);
  result["derived_bits"] = {{"alice", figures.derivedBits.alice}, {"bob", figures.derivedBits.bob}};
  result["labels"] = {{"memory", figures.memoryLabels},
                      {"worker", figures.workerLabels},
                      {"shared", figures.sharedLabels}};
  result["stores"] = listOf(figures.stores, [](const StoreFigures &store) {
    return Json{{"name", store.name},
                {"bits", store.bits},
                {"labels", store.labels},
                {"lifetime", store.lifetime == 0 ? Json() : Json(store.lifetime)}};
  });
  result["stages"] = listOf(figures.stages, stageJson);
  return result.dump(-1, ' ', false, Json::error_handler_t::replace);
}

} // namespace wavegate::plan
