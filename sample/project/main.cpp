#include "service.hpp"

int main(int argc, char** argv) {
  troupe::app app;
  app.add<greeter_service>("greeter");
  return app.main(argc, argv);
}
