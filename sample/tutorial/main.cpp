#include "service.hpp"
#include <troupe/sqlite/sqlite.hpp>

int main(int argc, char** argv) {
  troupe::app app;
  app.use<troupe::sqlite>();
  app.add<greeter_service>("greeter");
  return app.main(argc, argv);
}
