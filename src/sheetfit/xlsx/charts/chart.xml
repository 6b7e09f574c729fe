{#- The part of a new chart. building.py fills it in; children are in the schema's order. -#}
{% set text_color, axis_color, grid_color = "404040", "8C8C8C", "E3E3E3" %}

{% macro fill(color) %}
  <a:solidFill><a:srgbClr val="{{ color }}"/></a:solidFill>
{% endmacro %}

{% macro line(color, points, dash="solid") %}
  <a:ln w="{{ (points * 12700) | int }}">{{ fill(color) }}<a:prstDash val="{{ dash }}"/></a:ln>
{% endmacro %}

{% macro font(tag, points) %}
  <a:{{ tag }} b="0" sz="{{ points * 100 }}">{{ fill(text_color) }}</a:{{ tag }}>
{% endmacro %}

{% macro label_font(points=9) %}
  <txPr><a:bodyPr/><a:p><a:pPr>{{ font("defRPr", points) }}</a:pPr></a:p></txPr>
{% endmacro %}

{% macro title(text, points=10, upright=false) %}
  {% if text %}
  <title>
    <tx><rich>
      <a:bodyPr{% if upright %} rot="-5400000" vert="horz"{% endif %}/>
      <a:p>
        <a:pPr>{{ font("defRPr", points) }}</a:pPr>
        <a:r>{{ font("rPr", points) }}<a:t>{{ text | printable }}</a:t></a:r>
      </a:p>
    </rich></tx>
    <overlay val="0"/>
  </title>
  {% endif %}
{% endmacro %}

{% macro trendline(trend) %}
  <trendline>
    <spPr>{{ line(text_color, 1.25) }}</spPr>
    <trendlineType val="{{ trendline_types[trend.kind] }}"/>
    {% if trend.order and trend.kind == "polynomial" %}<order val="{{ trend.order }}"/>{% endif %}
    {% if trend.order and trend.kind == "moving-average" %}<period val="{{ trend.order }}"/>{% endif %}
    {% if trend.intercept is not none %}<intercept val="{{ trend.intercept }}"/>{% endif %}
    <dispRSqr val="{{ trend.shows_r_squared | int }}"/>
    <dispEq val="{{ trend.shows_equation | int }}"/>
    {% if trend.shows_equation or trend.shows_r_squared %}
    <trendlineLbl><numFmt formatCode="General" sourceLinked="0"/>{{ label_font() }}</trendlineLbl>
    {% endif %}
  </trendline>
{% endmacro %}

{% macro reference(tag, address, kind="numRef") %}
  {% if address %}<{{ tag }}><{{ kind }}><f>{{ address.absolute() }}</f></{{ kind }}></{{ tag }}>{% endif %}
{% endmacro %}

{% macro ser(plotted) %}
  {% set series, look, color = plotted.series, plotted.look, plotted.color %}
  <ser>
    <idx val="{{ plotted.number }}"/><order val="{{ plotted.number }}"/>
    {% if series.name_cell %}{{ reference("tx", series.name_cell, "strRef") }}
    {% else %}<tx><v>{{ series.name | printable }}</v></tx>{% endif %}
    {# LibreOffice takes the colour of markers from the series. #}
    <spPr>
      {{ fill(color) }}
      {% if look == "markers" %}<a:ln><a:noFill/></a:ln>
      {% elif look == "dashed" %}{{ line("7F7F7F", 1, "dash") }}
      {% elif look %}{{ line(color, 1.75) }}{% endif %}
    </spPr>
    {% if not look %}
    <invertIfNegative val="0"/>
    {% elif look in ("line", "dashed") %}
    <marker><symbol val="none"/></marker>
    {% else %}
    <marker>
      <symbol val="circle"/><size val="{{ plotted.marker_size }}"/>
      <spPr>{{ fill(color) }}<a:ln><a:noFill/></a:ln></spPr>
    </marker>
    {% endif %}
    {% if series.trendline %}{{ trendline(series.trendline) }}{% endif %}
    {% if chart.kind == "scatter" %}
    {{ reference("xVal", series.x) }}{{ reference("yVal", series.y) }}
    {% else %}
    {{ reference("cat", series.x, "strRef" if plotted.has_text_x else "numRef") }}
    {{ reference("val", series.y) }}
    {% endif %}
    {% if look %}<smooth val="0"/>{% endif %}
  </ser>
{% endmacro %}

{% macro plot(tag, members, x_id, y_id) %}
  {% if members %}
  <{{ tag }}>
    {% if tag == "scatterChart" %}<scatterStyle val="lineMarker"/>{% endif %}
    {% if tag == "barChart" %}<barDir val="col"/><grouping val="clustered"/>{% endif %}
    {% if tag == "lineChart" %}<grouping val="standard"/>{% endif %}
    <varyColors val="0"/>
    {% for plotted in members %}{{ ser(plotted) }}{% endfor %}
    {% if tag == "barChart" %}<gapWidth val="20"/>{% endif %}
    {% if tag == "lineChart" %}<marker val="1"/>{% endif %}
    <axId val="{{ x_id }}"/><axId val="{{ y_id }}"/>
  </{{ tag }}>
  {% endif %}
{% endmacro %}

{# "low" keeps labels at the edge, where points around zero do not cover them. #}
{% macro ticks(number_format, position="low") %}
  <numFmt formatCode="{{ number_format }}" sourceLinked="0"/>
  <majorTickMark val="out"/><minorTickMark val="none"/><tickLblPos val="{{ position }}"/>
  <spPr>{{ line(axis_color, 0.75) }}</spPr>
  {{ label_font() }}
{% endmacro %}

<chartSpace xmlns="http://schemas.openxmlformats.org/drawingml/2006/chart" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
  <date1904 val="{{ date1904 | int }}"/><roundedCorners val="0"/>
  <chart>
    {{ title(chart.title, 13) }}
    <autoTitleDeleted val="{{ 0 if chart.title else 1 }}"/>
    <plotArea>
      {% for axes in axis_groups %}
        {% set x_id, y_id = (30, 40) if axes.is_secondary else (10, 20) %}
        {{ plot("barChart", axes.members | rejectattr("look") | list, x_id, y_id) }}
        {% set tag = "scatterChart" if chart.kind == "scatter" else "lineChart" %}
        {{ plot(tag, axes.members | selectattr("look") | list, x_id, y_id) }}
      {% endfor %}
      {% for axes in axis_groups %}
        {% set x_id, y_id = (30, 40) if axes.is_secondary else (10, 20) %}
        {% set x_tag = "valAx" if chart.kind == "scatter" else "catAx" %}
        <{{ x_tag }}>
          <axId val="{{ x_id }}"/>
          <scaling>
            {% if chart.x_is_log %}<logBase val="10"/>{% endif %}
            <orientation val="minMax"/>
            {% if "x" in chart.share_axes %}<max val="1"/><min val="0"/>{% endif %}
          </scaling>
          <delete val="{{ axes.is_secondary | int }}"/><axPos val="b"/>
          {% if not axes.is_secondary %}{{ title(chart.x_title) }}{% endif %}
          {{ ticks(axes.x_format) }}
          <crossAx val="{{ y_id }}"/><crosses val="autoZero"/>
          {% if x_tag == "catAx" %}<lblOffset val="100"/>{% endif %}
        </{{ x_tag }}>
        <valAx>
          <axId val="{{ y_id }}"/>
          <scaling>
            <orientation val="minMax"/>
            {% if "y" in chart.share_axes or (axes.is_secondary and axes.has_shares) %}
            <max val="1"/><min val="0"/>
            {% endif %}
          </scaling>
          <delete val="0"/>
          {% if axes.is_secondary %}
          <axPos val="r"/>
          {{ ticks(axes.y_format, "nextTo") }}
          <crossAx val="{{ x_id }}"/><crosses val="max"/>
          {% else %}
          <axPos val="l"/>
          <majorGridlines><spPr>{{ line(grid_color, 0.75) }}</spPr></majorGridlines>
          {{ title(chart.y_title, upright=true) }}
          {{ ticks(axes.y_format) }}
          <crossAx val="{{ x_id }}"/><crosses val="{{ 'min' if chart.x_is_log else 'autoZero' }}"/>
          {% endif %}
          <crossBetween val="{{ 'midCat' if chart.kind == 'scatter' else 'between' }}"/>
        </valAx>
      {% endfor %}
    </plotArea>
    {% if chart.legend %}
    {# A legend that shows results is a subtitle, if it fits on a line. #}
    {% set is_subtitle = chart.series | length <= 3 and chart.series | selectattr("name_cell") | list %}
    <legend>
      <legendPos val="{{ 't' if is_subtitle else 'b' }}"/><overlay val="0"/>
      {{ label_font(10 if is_subtitle else 9) }}
    </legend>
    {% endif %}
    <plotVisOnly val="0"/>
    {# In a line chart, LibreOffice would draw a gap as zero. #}
    <dispBlanksAs val="{{ 'span' if chart.kind == 'line' else 'gap' }}"/>
  </chart>
  <spPr>{{ fill("FFFFFF") }}{{ line(grid_color, 0.75) }}</spPr>
</chartSpace>
