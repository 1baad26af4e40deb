#include <array>
#include <string>

#include "rekeysim/inet/protected_packet.h"

namespace rekeysim {
namespace {

using omnetpp::any_ptr;
using omnetpp::cValue;

struct ShownField {
    const char* name;
    const char* type;
    cValue (*read)(const core::Envelope&);
};

cValue whole(std::uint64_t number) { return {static_cast<omnetpp::intval_t>(number)}; }

constexpr std::array<ShownField, 4> shownFields{{
    {"spi", "int", [](const core::Envelope& each) { return whole(each.spi); }},
    {"sequence", "int", [](const core::Envelope& each) { return whole(each.sequence); }},
    {"key", "int", [](const core::Envelope& each) { return whole(each.keyPosition); }},
    {"isData", "bool", [](const core::Envelope& each) { return cValue(each.isData); }},
}};

}  // namespace

/// The fields of a protected packet in Qtenv's inspector and in a `packetFilter`. All are read-only.
class ProtectedPacketDescriptor : public omnetpp::cClassDescriptor {
  public:
    ProtectedPacketDescriptor() : cClassDescriptor("rekeysim::ProtectedPacket") {}

    bool doesSupport(cObject* object) const override {
        return dynamic_cast<ProtectedPacket*>(object) != nullptr;
    }
    int getFieldCount() const override { return static_cast<int>(shownFields.size()); }
    const char* getFieldName(int field) const override { return shownFields.at(field).name; }
    const char* getFieldTypeString(int field) const override { return shownFields.at(field).type; }

    cValue getFieldValue(any_ptr object, int field, int /*i*/) const override {
        return shownFields.at(field).read(
            omnetpp::check_and_cast<ProtectedPacket*>(omnetpp::fromAnyPtr<cObject>(object))->envelope);
    }
    std::string getFieldValueAsString(any_ptr object, int field, int i) const override {
        return getFieldValue(object, field, i).str();
    }

    // There are no properties, arrays or parts.
    const char** getPropertyNames() const override { return &endOfNames_; }
    const char** getFieldPropertyNames(int /*field*/) const override { return &endOfNames_; }
    const char* getProperty(const char* /*name*/) const override { return nullptr; }
    const char* getFieldProperty(int /*field*/, const char* /*name*/) const override { return nullptr; }
    unsigned getFieldTypeFlags(int /*field*/) const override { return 0; }
    int getFieldArraySize(any_ptr /*object*/, int /*field*/) const override { return 0; }
    const char* getFieldStructName(int /*field*/) const override { return nullptr; }
    any_ptr getFieldStructValuePointer(any_ptr /*object*/, int /*field*/, int /*i*/) const override {
        return any_ptr(nullptr);
    }

    void setFieldArraySize(any_ptr /*object*/, int /*field*/, int /*size*/) const override { refuse(); }
    void setFieldValue(any_ptr /*object*/, int /*field*/, int /*i*/, const cValue& /*value*/) const override {
        refuse();
    }
    void setFieldValueAsString(any_ptr /*object*/, int /*field*/, int /*i*/,
                               const char* /*value*/) const override {
        refuse();
    }
    void setFieldStructValuePointer(any_ptr /*object*/, int /*field*/, int /*i*/,
                                    any_ptr /*part*/) const override {
        refuse();
    }

  private:
    static void refuse() { throw omnetpp::cRuntimeError("A protected packet cannot be edited"); }

    mutable const char* endOfNames_ = nullptr;
};

Register_ClassDescriptor(ProtectedPacketDescriptor);

}  // namespace rekeysim
