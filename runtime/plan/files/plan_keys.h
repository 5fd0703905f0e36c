// The objects of plan.json, for its reader and its writer. The digest depends on the keys' order.
#pragma once

#include "runtime/plan/plan.h"

#include <tuple>

namespace wavegate::plan {

template <typename Member>
struct Key {
  const char *name;
  Member &member;
  bool isOptional = false;
  bool isLeftOut = false; ///< An optional key is, while its member is empty or zero.
};

template <typename Member>
Key<Member> key(const char *name, Member &member) {
  return {name, member};
}

template <typename Member>
Key<Member> optionalKey(const char *name, Member &member) {
  if constexpr (requires { member.empty(); })
    return {name, member, true, member.empty()};
  else
    return {name, member, true, !static_cast<bool>(member)};
}

template <typename T, typename Struct>
concept MaybeConst = std::same_as<const T, const Struct>;

auto keysOf(MaybeConst<Size> auto &size) {
  return std::tuple(key("name", size.name), key("max", size.max));
}

auto keysOf(MaybeConst<Requirement> auto &requirement) {
  return std::tuple(key("text", requirement.text), key("holds", requirement.holds));
}

auto keysOf(MaybeConst<Field> auto &field) {
  return std::tuple(key("name", field.name), key("party", field.party), key("type", field.type));
}

auto keysOf(MaybeConst<Store> auto &store) {
  return std::tuple(key("name", store.name), key("bits", store.bits), key("shape", store.shape),
                    optionalKey("window", store.window), optionalKey("known_by", store.knownBy));
}

auto keysOf(MaybeConst<Access> auto &access) {
  return std::tuple(key("store", access.store), key("at", access.position),
                    key("bits", access.bits));
}

auto keysOf(MaybeConst<PublicInput> auto &input) {
  return std::tuple(key("value", input.value), key("bits", input.bits));
}

auto keysOf(MaybeConst<SlotClass> auto &slots) {
  return std::tuple(key("name", slots.name), key("region", slots.region), key("lag", slots.lag),
                    key("circuit", slots.circuit), key("reads", slots.reads),
                    key("publics", slots.publics), key("writes", slots.writes),
                    key("call_results", slots.callResults));
}

auto keysOf(MaybeConst<Band> auto &band) {
  return std::tuple(key("form", band.form), key("low", band.values.low),
                    key("high", band.values.high));
}

auto keysOf(MaybeConst<Stage> auto &stage) {
  return std::tuple(key("name", stage.name), key("indices", stage.indices),
                    key("domain", stage.domain), key("schedule", stage.schedule),
                    optionalKey("joins", stage.joins), optionalKey("step", stage.step),
                    optionalKey("pace", stage.pace), optionalKey("band", stage.band),
                    optionalKey("computed_by", stage.computedBy), optionalKey("form", stage.form),
                    key("classes", stage.classes));
}

auto keysOf(MaybeConst<Plan> auto &plan) {
  return std::tuple(
      key("program", plan.program), key("sizes", plan.sizes), key("constants", plan.constants),
      optionalKey("requirements", plan.requirements), optionalKey("filling", plan.filling),
      key("inputs", plan.inputs), key("outputs", plan.outputs), key("tables", plan.tables),
      key("stores", plan.stores), key("circuits", plan.circuits), key("stages", plan.stages));
}

} // namespace wavegate::plan
