package io.canalconnect;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
  private static final String ROOT = "io.canalconnect";
  private static final JavaClasses MAIN = new ClassFileImporter().importPath("target/classes");

  @Test
  void packagesDependOneWay() {
    slices().matching(ROOT + ".(*)..").should().beFreeOfCycles().check(MAIN);
    noClasses()
        .that()
        .resideOutsideOfPackage(ROOT)
        .should()
        .dependOnClassesThat()
        .resideInAPackage(ROOT)
        .check(MAIN);
  }

  @ParameterizedTest
  @CsvSource({
    "change, change",
    "config, config|change",
    "canal, canal|change|config",
    "delivery, delivery|change",
    "ddl, ddl|change",
    "value, value|change",
    "sink, sink|change|config",
    "format, format|value|change|config"
  })
  void aPackageKnowsOnly(String name, String known) {
    noClasses()
        .that()
        .resideInAPackage(ROOT + "." + name)
        .should()
        .dependOnClassesThat()
        .haveNameMatching("io\\.canalconnect\\.(?!(" + known + ")\\.).*")
        .check(MAIN);
  }
}
