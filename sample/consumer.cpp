// Prints the records of a Kafka topic, such as the demo's, and goes on where it left off.

#include <troupe/kafka/kafka.hpp>
#include <troupe/troupe.hpp>

namespace {

struct options {
  std::string group = "printer";
  std::string topic = "greetings";
};
BOOST_DESCRIBE_STRUCT(options, (), (group, topic))

// If it throws, the record is tried again.
void print(const troupe::kafka_record& record) {
  fmt::print("{}\n", record.value.value_or("(deleted)"));
  if (std::fflush(stdout) != 0)
    throw std::runtime_error{"cannot write to standard output"};
}

struct printer : troupe::worker<options> {
  troupe::task<> startup(troupe::env& env) override {
    const auto kafka = co_await env.require<troupe::kafka>("kafka");
    env.block("consumer", [kafka, given = settings()] {
      return kafka->consume({.group = given->group, .topics = {given->topic}}, print);
    });
  }
};

} // namespace

int main(int argc, char** argv) {
  return troupe::app{}.use<troupe::kafka>().add<printer>("printer").main(argc, argv);
}
