#include "support/checks.hpp"
#include <troupe/config/files.hpp>
#include <troupe/config/json_value.hpp>
#include <troupe/rpc/frame.hpp>
#include <troupe/rpc/gzip.hpp>

#include <boost/algorithm/hex.hpp>
#include <boost/json.hpp>

#include <random>

namespace troupe::test {
namespace {

namespace bj = boost::json;

struct specimen {
  std::string Name;
  std::vector<std::string> Tags;
  double Score = 0;
  std::uint64_t Big = 0;
  std::int64_t Neg = 0;
  bool On = false;
  blob Blob;
  std::optional<int> None;
  std::map<std::string, int> Attrs;
};
BOOST_DESCRIBE_STRUCT(specimen, (), (Name, Tags, Score, Big, Neg, On, Blob, None, Attrs))

struct dated {
  timestamp when;
  float share = 0;
  std::vector<std::int64_t> numbers;
};
BOOST_DESCRIBE_STRUCT(dated, (), (when, share, numbers))

template <class T>
std::string encoded(rpc::encoding format, const T& value) {
  rpc::payload out{format, {}};
  rpc::detail::write(out, value);
  return out.bytes;
}

TEST_SUITE_BEGIN("rpc frames");

// rpcx-frames.json was written by the encoder of rpcx (github.com/smallnest/rpcx, Apache-2.0).
TEST_CASE(
    "rpc: every frame that Go has written decodes to its stated values, and is written alike") {
  const auto all =
      bj::parse(read_config_file(TROUPE_TEST_FOLDER "/runtime/rpcx-frames.json")).as_array();
  REQUIRE(all.size() == 9);
  for (const auto& each : all) {
    const auto text = [&](const char* key) { return std::string{each.at(key).as_string()}; };
    INFO(text("name"));
    const auto bytes = boost::algorithm::unhex(text("hex"));
    for (std::size_t size = 0; size < bytes.size(); ++size)
      CHECK_FALSE(rpc::frame::parse(bytes.substr(0, size), 1 << 20));
    const auto frame = rpc::frame::parse(bytes, 1 << 20).value();
    CHECK(frame.sequence == each.at("seq").to_number<std::uint64_t>());
    CHECK(words{std::string{frame.service}, std::string{frame.method}} ==
          words{text("path"), text("method")});
    CHECK(static_cast<int>(frame.format) == each.at("serializer").as_int64());
    for (const auto& [key, flag] : {std::pair{"response", frame.is_response},
                                    {"heartbeat", frame.is_heartbeat},
                                    {"oneway", frame.is_oneway},
                                    {"gzip", frame.is_gzipped},
                                    {"error", frame.is_error}})
      CHECK(each.at(key).as_bool() == flag);
    bj::value metadata;
    for (auto rest = frame.metadata; !rest.empty();) {
      const auto [name, value] = rpc::next_metadata(rest);
      (metadata.is_null() ? metadata.emplace_object() : metadata.get_object())[name] = value;
    }
    CHECK(bj::serialize(metadata) == bj::serialize(each.at("metadata")));

    const auto body = frame.is_gzipped ? rpc::gunzip(frame.body, 1 << 20) : std::string{frame.body};
    bj::value value;
    if (frame.method == "Put") {
      const auto read = rpc::detail::read<specimen>(frame.format, body);
      value = bj::parse(json::encode(read));
      CHECK(encoded(frame.format, read) == body);
    } else if (frame.format == rpc::encoding::raw) {
      value = body;
    } else if (!body.empty()) {
      rpc::detail::read_payload(frame.format, body,
                                [&](const codec::reader& in) { value = to_json_value(in.raw()); });
    }
    CHECK((value == each.at("value")));

    net::buffer written;
    frame.write(written);
    CHECK((written.view() == bytes));
  }
}

TEST_CASE("rpc: values survive both encodings, and Go's habits are taken") {
  std::mt19937_64 random{1};
  dated sent{timestamp{-1us},
             0.1F,
             {INT64_MIN, INT64_MAX, -1, -32, -33, -128, -129, INT32_MIN, INT32_MIN - 1LL}};
  for (int i = 0; i < 1000; ++i)
    sent.numbers.push_back(static_cast<std::int64_t>(random()) >> (random() % 64));
  for (const auto format : {rpc::encoding::json, rpc::encoding::msgpack}) {
    const auto got = rpc::detail::read<dated>(format, encoded(format, sent));
    CHECK(json::encode(got) == json::encode(sent));
  }
  const auto from_go =
      rpc::detail::read<dated>(rpc::encoding::json, R"({"Share":2,"Numbers":null})");
  CHECK(from_go.share == 2);
  CHECK(rpc::detail::read<std::vector<int>>(rpc::encoding::msgpack,
                                            {"\x92\xd0\x05\xd3\0\0\0\0\0\0\0\x07", 12}) ==
        std::vector{5, 7});
  CHECK((rpc::detail::read<timestamp>(rpc::encoding::msgpack, {"\xd6\xff\0\0\0\x3c", 6}) ==
         timestamp{60s}));
}

TEST_CASE("rpc: a malformed payload is refused with its cause") {
  const auto refusal = [](const std::string& bytes) {
    return thrown_by([&] { rpc::detail::read<dated>(rpc::encoding::msgpack, bytes); });
  };
  CHECK_HAS(refusal("\x81\xa5share\xa1x"), "share must be a number");
  CHECK_HAS(refusal("\xdd\xff\xff\xff\xff\x01"), "cut short");
  CHECK_HAS(refusal("\xdb\xff\xff\xff\xff"), "cut short");
  for (const auto format : {rpc::encoding::json, rpc::encoding::msgpack})
    CHECK_HAS(thrown_by([&] {
                rpc::detail::read<dated>(format, encoded(format, std::vector<int>(2'000'000)));
              }),
              "more than 2000000 values");
  CHECK_HAS(refusal("\xc1"), "malformed");
  CHECK_HAS(refusal("\x80\x80"), "more follows");
  CHECK_HAS(refusal(std::string(100'000, '\x91')), "nested deeper");
  CHECK_HAS(thrown_by([] { rpc::gunzip(rpc::gzip(std::string(1001, 'x')), 1000); }),
            "expands to more");
  CHECK(rpc::gunzip(rpc::gzip(std::string(1000, 'x')), 1000).size() == 1000);
}

TEST_SUITE_END();

} // namespace
} // namespace troupe::test
