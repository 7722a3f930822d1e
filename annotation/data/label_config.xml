<View>
  <Style>
    .row{display:grid;grid-template-columns:90px 1fr;align-items:center;background:#eef2f7;color:#111;border-radius:6px;padding:6px 12px}
    .row h5{color:#111}
    .resp{background:#fff3cd}
    .doubt{background:#fde2e1;margin-bottom:12px}
    .pair{display:flex;flex-wrap:wrap;gap:0 24px;align-items:center;margin:8px 0 8px 102px}
    .guide{margin-top:10px;border-top:1px solid #bbb;padding-top:6px}
  </Style>
  {% if review %}
  <View className="row doubt"><Header value="Review" size="5" style="font-size:14px"/><Text name="review" value="$review"/></View>
  {% endif %}
  <View className="row"><Header value="History" size="5" style="font-size:14px"/><Text name="history" value="$history"/></View>
  <View className="pair">
    <Choices name="hr_relevance" toName="response" choice="single-radio" showInline="true" required="true" requiredMessage="Judge History-Response: 1 or 2">
      <Choice value="relevant" hotkey="1"/><Choice value="irrelevant" hotkey="2"/>
    </Choices>
    <Choices name="hr_attributes" toName="response" choice="multiple" showInline="true">
      <Choice value="keywords" hotkey="q"/><Choice value="topic shift" alias="topic_shift" hotkey="w"/><Choice value="specific information" alias="specific_info" hotkey="e"/>
    </Choices>
  </View>
  <View className="row resp"><Header value="Response" size="5" style="font-size:14px"/><Text name="response" value="$response"/></View>
  <View className="pair">
    <Choices name="rf_relevance" toName="response" choice="single-radio" showInline="true" required="true" requiredMessage="Judge Response-Future: 8 or 9">
      <Choice value="relevant" hotkey="8"/><Choice value="irrelevant" hotkey="9"/>
    </Choices>
    <Choices name="rf_attributes" toName="response" choice="multiple" showInline="true">
      <Choice value="keywords" hotkey="i"/><Choice value="topic shift" alias="topic_shift" hotkey="o"/><Choice value="specific information" alias="specific_info" hotkey="p"/>
    </Choices>
  </View>
  <View className="row"><Header value="Future" size="5" style="font-size:14px"/><Text name="future" value="$future"/></View>
  <View className="guide">
    {% for hint in hints %}
    <Header size="5" style="font-size:13px;font-weight:400;line-height:18px;margin:3px 0" value="{{ hint }}"/>
    {% endfor %}
  </View>
</View>
