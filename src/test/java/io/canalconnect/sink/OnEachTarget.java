package io.canalconnect.sink;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A test that takes each {@link Target.Kind}. */
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@EnumSource(Target.Kind.class)
@interface OnEachTarget {}
